import { ITEM_ID_NAMES, ITEM_WORDS } from './column-names.ts';

/** The column keys of each item field, space-separated, in order of preference. */
export const ITEM_COLUMN_KEYS = {
  id: `${ITEM_ID_NAMES} id ${ITEM_WORDS}`,
  idFallback: '',
  handle: '',
  title: `title name productname itemname producttitle itemtitle movietitle booktitle titel titre titulo nom nombre ${ITEM_WORDS} description`,
  categories: 'categories category genres genre productcategory itemcategory kategorie categorie categoria',
  parent: 'parent parentid parentsku itemgroupid',
  hidden: 'hidden outofstock discontinued ishidden soldout archived isarchived deleted isdeleted disabled',
  available: 'available availability instock stockstatus isinstock isavailable availableforsale',
  published: 'published active ispublished isactive enabled',
  visible: 'visible isvisible visibility',
  status: 'status poststatus productstatus',
  stock:
    'stock stockquantity stockqty stocklevel currentstock inventory inventoryquantity inventoryqty unitsinstock ' +
    'quantityinstock onhand quantity qty bestand lagerbestand',
  tracked: '',
  backorder: 'backorders allowbackorders',
  price: '',
  salePrice: '',
  createdAt:
    'createdat creationtimestamp datecreated created createdon createddate creationdate dateadded addedat publishedat launchdate releasedate',
  url: 'url link producturl permalink',
  image: 'image imageurl imagelink imagesrc images thumbnail',
  attributes: 'attributes',
  data: 'data',
  rowType: '',
  variants: '',
  storeView: '',
};

/** A field that a column of a catalog can map to. */
export type ItemField = keyof typeof ITEM_COLUMN_KEYS;
